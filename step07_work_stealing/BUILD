load("//tools/bazel:step.bzl", "step")

step(
    name = "step07_work_stealing",
    deps = [
        "//step01_threads:lib",
        "//step02_future:lib",
        "//step03_combinators:lib",
        "//step04_executor:lib",
        "//step05_server:lib",
        "//step06_coordination:lib",
    ],
)
