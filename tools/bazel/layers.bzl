"""A step's headers as libraries that depend one way."""

load("@rules_cc//cc:defs.bzl", "cc_library")

def layers(name, layers, deps, visibility):
    """Declares a library for each layer, and a target that fails to build if one reaches up or across.

    Nothing compiles a library that has only headers, so Bazel alone would not notice.

    Args:
      name: the target that checks the includes.
      layers: from the bottom up, each layer's name and a dict of its `hdrs` and the layer it stands `on`.
      deps: what the bottom layer stands on.
      visibility: who may use the layers.
    """
    folder = native.package_name()
    allowed = {}
    checks = []
    for layer, parts in layers.items():
        below = parts.get("on")
        cc_library(
            name = layer,
            hdrs = parts["hdrs"],
            visibility = visibility,
            deps = [":" + below] if below else deps,
        )
        allowed[layer] = parts["hdrs"] + (allowed[below] if below else [])
        checks.append("if grep -H '^#include \"%s/' %s | grep -vF %s; then %s; fi" % (
            folder,
            " ".join(["$(location %s)" % header for header in parts["hdrs"]]),
            " ".join(["-e '/%s\"'" % header for header in allowed[layer]]),
            "echo ':%s may include only itself and the layers below it'; exit 1" % layer,
        ))

    listed = [header for parts in layers.values() for header in parts["hdrs"]]
    for header in native.glob(["*.h"], exclude = listed, allow_empty = True):
        checks.append("echo '%s is in no layer: list it in %s/BUILD'; exit 1" % (header, folder))
    native.genrule(name = name, srcs = listed, outs = [name + ".ok"], cmd = "\n".join(checks + ["touch $@"]))
