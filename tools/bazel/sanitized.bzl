"""Programs compiled as a learner's check is: under a sanitizer, and with little wait."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load(":check_recipe.bzl", "CHECK_FLAGS", "GCC_FLAGS", "SANITIZERS")
load(":learner_program.bzl", "learner_program")

def _flags(sanitizer):
    """A program can't have both sanitizers, so that of a --config wins."""
    return select({
        "//tools/bazel:config_asan": [],
        "//tools/bazel:config_tsan": [],
        "//conditions:default": SANITIZERS[sanitizer],
    })

def _check_flags(sanitizer):
    return CHECK_FLAGS + _flags(sanitizer) + select({
        "//tools/bazel:gcc": GCC_FLAGS,
        "//conditions:default": [],
    })

def _force(header):
    # Through -Wp, g++ uses a .gch beside the header and clang, which would reject it, doesn't look.
    return ["-Wp,-include," + header]

def _gch_impl(ctx):
    header = ctx.actions.declare_file(ctx.attr.header)
    compiled = ctx.actions.declare_file(ctx.attr.header + ".gch")
    objects = ctx.attr.library[OutputGroupInfo].compilation_outputs.to_list()
    ctx.actions.write(header, '#include "tools/bazel/precompiled.h"\n')
    ctx.actions.symlink(output = compiled, target_file = objects[0])
    return DefaultInfo(files = depset([header, compiled]))

_gch = rule(
    doc = "Puts a library's one object where g++ looks for a precompiled header.",
    implementation = _gch_impl,
    attrs = {"header": attr.string(), "library": attr.label()},
)

def precompiled_header(name, sanitizer):
    """Compiles precompiled.h once, which takes GoogleTest's parsing out of every edit.

    It goes through cc_library so as to get exactly the flags of the checks. Should they differ all
    the same, g++ reads the plain header instead.

    Args:
      name: the library that holds the result.
      sanitizer: "asan" or "tsan".
    """
    common = {"tags": ["manual"], "testonly": True}
    cc_library(
        name = name + "_object",
        srcs = ["precompiled.cc", "precompiled.h"],
        copts = _check_flags(sanitizer) + ["-xc++-header"],
        deps = ["@googletest//:gtest"],
        **common
    )
    _gch(name = name + "_gch", header = name + ".h", library = name + "_object", **common)
    cc_library(name = name, textual_hdrs = ["precompiled.h", name + "_gch"], **common)

def check_program(name, sanitizer, deps, forced_header, copts, **more):
    """A check's program. Its libraries are built once, uninstrumented, for both sanitizers.

    Args:
      name: the program.
      sanitizer: "asan" or "tsan".
      deps: its libraries.
      forced_header: a file of this package, included ahead of the source.
      copts: flags beyond the sanitizer's.
      **more: the other attributes of learner_program.
    """
    forced = _force("tools/bazel/precompiled_%s.h" % sanitizer)
    forced += _force("%s/%s" % (native.package_name(), forced_header))
    learner_program(
        name = name,
        testonly = True,
        copts = _check_flags(sanitizer) + copts + forced,
        forced_header = forced_header,
        linkopts = _flags(sanitizer),
        tags = ["manual"],
        deps = deps + ["//tools/bazel:precompiled_" + sanitizer],
        **more
    )

def check_tests(name, sanitizer, srcs, deps):
    """The tests of a check that has an adapter: compiled as the adapter is, but only once."""
    cc_library(
        name = name,
        testonly = True,
        srcs = srcs,
        copts = _check_flags(sanitizer) + _force("tools/bazel/precompiled_%s.h" % sanitizer),
        linkstatic = True,
        tags = ["manual"],
        deps = deps + ["//tools/bazel:precompiled_" + sanitizer],
        alwayslink = True,
    )

def sanitized_binary(name, sanitizer, srcs, deps):
    """An ordinary program with a check's flags, to time a check against."""
    cc_binary(
        name = name,
        testonly = True,
        srcs = srcs,
        copts = CHECK_FLAGS + _flags(sanitizer),
        linkopts = _flags(sanitizer),
        tags = ["manual"],
        deps = deps,
    )
