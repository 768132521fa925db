load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//tools:anchor.bzl", "anchor")
load("//tools:exercises.bzl", "EXERCISES")

# The guide depends on no exercise file, so it builds whatever state they are in. It is one
# translation unit because it is the first thing a learner waits for.
cc_binary(
    name = "learn",
    srcs = [
        "main.cc",
        ":exercise_table",
    ],
    visibility = ["//:__pkg__"],
    deps = [":lib"],
)

cc_library(
    name = "text",
    hdrs = [
        "files.h",
        "source.h",
        "text.h",
    ],
    visibility = ["//tools/explain:__pkg__"],
)

cc_library(
    name = "lib",
    hdrs = glob(["*.h"]),
    visibility = ["//tests/learn:__pkg__"],
    deps = [
        "//step05_server:descriptor",
        "//tools/cli",
        "//tools/process",
    ],
)

TABLE = "\n".join([
    "\t".join([
        folder,
        e["name"],
        e["title"],
        e["page"] + "#" + anchor(e["section"]),
    ])
    for folder, exercises in EXERCISES.items()
    for e in exercises
])

genrule(
    name = "exercise_table",
    outs = ["exercise_table.cc"],
    cmd = """cat >$@ <<'END'
namespace rt::learn {
const char* exercise_table() { return R"table(%s)table"; }
}
END""" % TABLE.replace("$", "$$"),
)
