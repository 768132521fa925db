load("//tools/bazel:step.bzl", "step")

step(
    name = "step06_coordination",
    deps = [
        "//step01_threads:lib",
        "//step02_future:lib",
        "//step03_combinators:lib",
        "//step04_executor:lib",
        "//step05_server:lib",
    ],
)
