"""The checks of one step, on the learner's files and on the reference."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//tools:anchor.bzl", "anchor")
load("//tools:exercises.bzl", "EXERCISES")
load(":check_recipe.bzl", "DESCRIPTION", "SUBSTITUTION", "extra_flags")
load(":course.bzl", "STEPS", "short_name", "twin")
load(":sanitized.bzl", "check_program", "check_tests", "sanitized_binary")

def _text_file_impl(ctx):
    ctx.actions.write(ctx.outputs.out, ctx.attr.text)

_text_file = rule(
    implementation = _text_file_impl,
    attrs = {"out": attr.output(), "text": attr.string()},
)

def _check_test_impl(ctx):
    script = ctx.actions.declare_file(ctx.label.name)
    programs = [program[DefaultInfo] for program in ctx.attr.programs]
    words = [ctx.file._runner.short_path, ctx.attr.title]
    words.append(ctx.file.only_from.short_path if ctx.file.only_from else "")
    words += [program.files_to_run.executable.short_path for program in programs]
    command = " ".join(["'%s'" % word for word in words])
    ctx.actions.write(script, '#!/bin/sh\nexec %s -- "$@"\n' % command, is_executable = True)
    runfiles = ctx.runfiles(ctx.files.only_from + [ctx.file._runner])
    runfiles = runfiles.merge_all([program.default_runfiles for program in programs])
    return DefaultInfo(executable = script, runfiles = runfiles)

_check_test = rule(
    doc = "Runs GoogleTest programs, and reports as far as the first that fails.",
    implementation = _check_test_impl,
    attrs = {
        "only_from": attr.label(doc = "Runs only this file's test suites.", allow_single_file = True),
        "programs": attr.label_list(),
        "title": attr.string(doc = "What a report calls it."),
        "_runner": attr.label(default = ":run_check.sh", allow_single_file = True),
    },
    test = True,
)

def tsan_test(name, srcs, deps):
    """A test of the kit that needs TSan, and is run as a learner's check is."""
    sanitized_binary(name = name + "_tsan", srcs = srcs, sanitizer = "tsan", deps = deps)
    _check_test(
        name = name,
        size = "small",
        programs = [name + "_tsan"],
        target_compatible_with = select({
            "//tools/bazel:config_asan": ["//tools/bazel:impossible"],
            "//conditions:default": [],
        }),
        title = name,
    )

def _learner_check(step, exercise):
    name = exercise["name"]
    title = "%s/%s" % (short_name(step), name)
    reference = "%s/%s.h" % (step, twin(name))
    _text_file(
        name = name + "_header",
        out = name + ".inc",
        tags = ["manual"],
        text = (DESCRIPTION + SUBSTITUTION).format(
            name = title,
            file = "%s/exercises/%s.h" % (step, name),
            section = "%s/%s#%s" % (step, exercise["page"], anchor(exercise["section"])),
            reference = reference,
            guard = reference.upper().replace("/", "_").replace(".", "_") + "_",
        ),
    )
    cc_library(
        name = name + "_file",
        tags = ["manual"],
        textual_hdrs = [name + ".inc", "//%s:%s_exercise" % (step, name)],
        deps = ["//tools/exercises:not_started"],
    )
    sanitizers = ["asan", "tsan"] if exercise["threaded"] else ["asan"]
    source = [twin(name) + "_test.cc"]
    adapter = native.glob([twin(name) + "_adapter.cc"], allow_empty = True)
    for sanitizer in sanitizers:
        tests = "%s_tests_%s" % (twin(name), sanitizer)
        if adapter and name == twin(name):
            check_tests(name = tests, sanitizer = sanitizer, srcs = source, deps = [":support"])
        check_program(
            name = "%s_%s" % (name, sanitizer),
            srcs = adapter or source,
            copts = extra_flags(twin(name), sanitizer),
            forced_header = name + ".inc",
            quiet = sanitizer != sanitizers[0],
            sanitizer = sanitizer,
            title = title,
            deps = [name + "_file", tests if adapter else ":support"],
        )
    _check_test(
        name = name,
        size = "small",
        programs = ["%s_%s" % (name, sanitizer) for sanitizer in sanitizers],
        tags = ["manual"],
        title = title,
        visibility = ["//tests:__pkg__"],
    )

def checks(name, deps = [], data = []):
    """Declares `:NAME` and `:NAME_solution` for each exercise of a step, and `:given_test`.

    Args:
      name: the step's short name, such as "step03".
      deps: what the checks need beyond the test kit and the step's library.
      data: what given_test.cc needs at run time.
    """
    step = [folder for folder in STEPS if short_name(folder) == name][0]
    cc_library(
        name = "support",
        testonly = True,
        hdrs = native.glob(["*.h"], allow_empty = True),
        deps = deps + ["//%s:lib" % step, "//tests/kit", "@googletest//:gtest"],
    )

    # Most of a check's compile time goes on headers, so the reference gets all the checks of a
    # step in one translation unit, and each test picks its own from that program.
    sources = {e["name"] + "_solution": twin(e["name"]) + "_test.cc" for e in EXERCISES[step]}
    sources["given_test"] = "given_test.cc"
    present = native.glob(sources.values(), allow_empty = True)
    present += native.glob(["*_adapter.cc"], allow_empty = True)
    _text_file(
        name = "reference_source",
        out = "reference.cc",
        text = DESCRIPTION.format(name = name, file = step, section = step + "/README.md") +
               "".join(['#include "%s/%s"\n' % (native.package_name(), f) for f in present]),
    )
    cc_library(name = "check_sources", testonly = True, textual_hdrs = present)
    cc_binary(
        name = "reference",
        testonly = True,
        srcs = ["reference.cc"],
        data = data,
        deps = [":check_sources", ":support"],
    )
    for test, source in sources.items():
        _check_test(name = test, size = "small", only_from = source, programs = [":reference"], title = name)

    for exercise in EXERCISES[step]:
        _learner_check(step, exercise)
