load("//tools/bazel:library.bzl", "library")

alias(
    name = "learn",
    actual = "//tools/learn",
)

library(name = "rt")
