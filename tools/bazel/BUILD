load(":sanitized.bzl", "precompiled_header")

package(default_visibility = ["//visibility:public"])

exports_files([
    "compile.sh",
    "mine.sh",
    "own_work.sh",
    "run_check.sh",
])

config_setting(
    name = "config_asan",
    define_values = {"sanitizer": "asan"},
)

config_setting(
    name = "config_tsan",
    define_values = {"sanitizer": "tsan"},
)

config_setting(
    name = "gcc",
    flag_values = {"@bazel_tools//tools/cpp:compiler": "gcc"},
)

precompiled_header(
    name = "precompiled_asan",
    sanitizer = "asan",
)

precompiled_header(
    name = "precompiled_tsan",
    sanitizer = "tsan",
)

constraint_setting(name = "possibility")

# No platform has it. The like of it in @platforms would need a download.
constraint_value(
    name = "impossible",
    constraint_setting = ":possibility",
    visibility = ["//visibility:public"],
)
