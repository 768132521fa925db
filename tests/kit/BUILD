load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools/bazel:check_recipe.bzl", "KIT_FLAGS", "KIT_LINK_FLAGS")
load("//tools/bazel:checks.bzl", "tsan_test")

cc_library(
    name = "kit",
    testonly = True,
    srcs = glob(
        ["**/*.cc"],
        exclude = ["**/*_test.cc"],
    ),
    hdrs = glob(
        ["**/*.h"],
        exclude = ["scripted_network.h"],
    ),
    copts = KIT_FLAGS,
    linkopts = KIT_LINK_FLAGS,
    visibility = ["//visibility:public"],
    deps = [
        "//step02_future:lib",
        "//step04_executor:lib",
        "//tools/cli",
        "//tools/trace",
        "//trace:hook",
        "@googletest//:gtest",
    ],
    alwayslink = True,  # The explorer stands in for calls that only the shared libraries make.
)

# Apart, so that the checks of earlier steps don't depend on step 5.
cc_library(
    name = "scripted_network",
    testonly = True,
    hdrs = ["scripted_network.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":kit",
        "//step05_server:lib",
    ],
)

cc_test(
    name = "scripted_network_test",
    size = "small",
    srcs = ["scripted_network_test.cc"],
    deps = [
        ":kit",
        ":scripted_network",
        "//step04_executor:lib",
        "//step05_server:lib",
        "@googletest//:gtest",
    ],
)

cc_test(
    name = "kit_test",
    size = "small",
    srcs = ["kit_test.cc"],
    deps = [
        ":kit",
        "//step02_future:lib",
        "//step04_executor:lib",
        "//trace:hook",
        "@googletest//:gtest",
    ],
)

tsan_test(
    name = "explorer_test",
    srcs = ["explorer/explorer_test.cc"],
    deps = [
        ":kit",
        "@googletest//:gtest",
    ],
)
