"""The runtime as one library, for programs outside the course."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools:exercises.bzl", "EXERCISES")
load(":course.bzl", "STEPS", "twin")

_HOLES = [
    "%s/%s" % (step, exercise["name"])
    for step in STEPS
    for exercise in EXERCISES[step]
    if twin(exercise["name"]) == exercise["name"]
]

def _stand_ins_impl(ctx):
    ctx.actions.run_shell(
        inputs = ctx.files.srcs,
        outputs = ctx.outputs.outs,
        tools = [ctx.file._script],
        command = 'top=$PWD; cd "./$1" && "$top/$2" --into "$top/$3" "${@:4}"',
        arguments = [
            ctx.label.workspace_root,
            ctx.file._script.path,
            "/".join([ctx.bin_dir.path, ctx.label.workspace_root, ctx.label.name]),
            ctx.var.get("reference", ""),
        ] + _HOLES,
        use_default_shell_env = True,
    )

# A genrule could not read --define=reference in a workspace that leaves it undefined.
_stand_ins = rule(
    implementation = _stand_ins_impl,
    attrs = {
        "outs": attr.output_list(),
        "srcs": attr.label_list(),
        "_script": attr.label(default = ":mine.sh", allow_single_file = True),
    },
)

def library(name):
    """Declares the public library: the reference, or with --define=rt=mine the learner's files.

    That is a switch and not a second target, so that no program can link both.

    Args:
      name: the library's name.
    """
    native.config_setting(name = "wants_mine", define_values = {"rt": "mine"})
    cc_library(
        name = name,
        linkopts = ["-pthread"],
        visibility = ["//visibility:public"],
        deps = ["//tools/trace:hook"] + select({
            ":wants_mine": [":mine_lib"],
            "//conditions:default": ["//%s:lib" % step for step in STEPS],
        }),
    )

    def of_every_step(target):
        return ["//%s:%s" % (step, target) for step in STEPS]

    stand_ins = ["stand_ins/%s.h" % hole for hole in _HOLES]
    _stand_ins(
        name = "stand_ins",
        srcs = of_every_step("exercises") + of_every_step("headers"),
        outs = stand_ins,
        tags = ["manual"],
    )

    # The references of the exercises are left out, so an #include finds only their stand-ins.
    cc_library(
        name = "mine_lib",
        hdrs = stand_ins,
        strip_include_prefix = "stand_ins",
        tags = ["manual"],
        textual_hdrs = of_every_step("exercises") + of_every_step("given_headers"),
        deps = ["//tools/exercises:not_started", "//trace:hook"],
    )
