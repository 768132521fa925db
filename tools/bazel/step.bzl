"""The targets of one step of the course."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//tools:exercises.bzl", "EXERCISES")
load(":course.bzl", "STEPS", "twin")
load(":learner_program.bzl", "learner_program")

def step(name, deps = [], demo_deps = [], demo_copts = []):
    """Declares `:lib`, the demo, and `:mine`, which is the demo on the learner's files.

    Args:
      name: the step's folder.
      deps: the libraries of earlier steps that this one's headers include.
      demo_deps: what main.cc needs beyond `:lib` and //tools/demo.
      demo_copts: compiler flags for the demo on the reference. `:mine` stays easy to debug.
    """
    position = STEPS.index(name)
    so_far = STEPS[:position + 1]
    no_earlier_step = ["//%s:__pkg__" % later for later in STEPS[position + 1:]] + [
        "//:__pkg__",
        "//bench:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ]

    native.filegroup(
        name = "headers",
        srcs = native.glob(["*.h"]),
        visibility = no_earlier_step,
    )
    native.filegroup(
        name = "given_headers",
        srcs = native.glob(["*.h"], [e["name"] + ".h" for e in EXERCISES[name]], allow_empty = True),
        visibility = no_earlier_step,
    )
    cc_library(
        name = "lib",
        hdrs = [":headers"],
        visibility = no_earlier_step,
        deps = deps + ["//trace:hook"],
    )

    # Globbed, so that the reference still builds when the learner has deleted a file.
    learner_files = native.glob(["exercises/*.h"], allow_empty = True)
    native.filegroup(name = "exercises", srcs = learner_files, visibility = no_earlier_step)
    for exercise in EXERCISES[name]:
        native.filegroup(
            name = exercise["name"] + "_exercise",
            srcs = [f for f in learner_files if f == "exercises/%s.h" % exercise["name"]],
            visibility = no_earlier_step,
        )

    demo_srcs = native.glob(["main.cc", "demo/*.h"], allow_empty = True)
    demo_deps = demo_deps + [":lib", "//tools/demo"]
    cc_binary(
        name = name,
        srcs = demo_srcs,
        copts = demo_copts,
        visibility = no_earlier_step,
        deps = demo_deps,
    )

    holes = [
        "%s/%s" % (folder, exercise["name"])
        for folder in so_far
        for exercise in EXERCISES[folder]
        if twin(exercise["name"]) == exercise["name"]
    ]
    learner_files_so_far = ["//%s:exercises" % folder for folder in so_far]
    native.genrule(
        name = "mine_header",
        srcs = learner_files_so_far + ["//%s:headers" % folder for folder in so_far],
        outs = ["mine.inc"],
        cmd = "$(location //tools/bazel:mine.sh) '$(reference)' %s >$@" % " ".join(holes),
        tags = ["manual"],
        tools = ["//tools/bazel:mine.sh"],
    )
    cc_library(
        name = "mine_files",
        tags = ["manual"],
        textual_hdrs = learner_files_so_far + [":mine_header"],
        deps = ["//%s:lib" % folder for folder in so_far] + ["//tools/exercises:not_started"],
    )
    learner_program(
        name = "mine",
        srcs = demo_srcs,
        copts = ["-g1", "-Wp,-include,%s/mine.inc" % name],
        forced_header = "mine.inc",
        tags = ["manual"],
        title = "//%s:mine" % name,
        deps = demo_deps + [":mine_files"],
    )
