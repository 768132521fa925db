"""A program with a learner's files in it.

A cc_binary would pour out the compiler's text, and stop every other check. Where these files don't
compile, the program is a script that explains why and fails. `build` and `run` fail on that script
in a validation action, which `test` leaves out (see .bazelrc), so there it is an ordinary verdict.
"""

load("@rules_cc//cc:find_cc_toolchain.bzl", "find_cc_toolchain", "use_cc_toolchain")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")

def _libraries(linker_inputs, pic):
    files = []
    for linker_input in linker_inputs:
        for library in linker_input.libraries:
            if library.alwayslink:
                files += library.pic_objects if pic else library.objects
            else:
                files.append(library.pic_static_library if pic else library.static_library)
    return files

def _learner_program_impl(ctx):
    toolchain = find_cc_toolchain(ctx)
    features = cc_common.configure_features(
        ctx = ctx,
        cc_toolchain = toolchain,
        requested_features = ctx.features,
        unsupported_features = ctx.disabled_features,
    )
    configured = {"cc_toolchain": toolchain, "feature_configuration": features}
    deps = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps])
    headers = deps.compilation_context
    linker_inputs = deps.linking_context.linker_inputs.to_list()

    # As cc_binary chooses. The precompiled header is used only if the flags agree.
    pic = ctx.var["COMPILATION_MODE"] != "opt"
    libraries = _libraries(linker_inputs, pic)
    compile_flags = cc_common.get_memory_inefficient_command_line(
        feature_configuration = features,
        action_name = "c++-compile",
        variables = cc_common.create_compile_variables(
            user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + ctx.attr.copts,
            include_directories = headers.includes,
            quote_include_directories = headers.quote_includes,
            system_include_directories = headers.system_includes,
            preprocessor_defines = headers.defines,
            use_pic = pic,
            **configured
        ),
    )
    link_flags = cc_common.get_memory_inefficient_command_line(
        feature_configuration = features,
        action_name = "c++-link-executable",
        variables = cc_common.create_link_variables(
            user_link_flags = [flag for each in linker_inputs for flag in each.user_link_flags] +
                              ctx.attr.linkopts + ctx.fragments.cpp.linkopts,
            **configured
        ),
    )

    program = ctx.actions.declare_file(ctx.label.name)
    log = ctx.actions.declare_file(ctx.label.name + ".log")
    remarks = ctx.actions.declare_file(ctx.label.name + ".remarks")
    [source] = [file for file in ctx.files.srcs if file.extension == "cc"]
    ctx.actions.run(
        executable = ctx.file._compile,
        arguments = [source.path] + compile_flags + ["--"] + [f.path for f in libraries] + link_flags,
        env = {
            "CXX": cc_common.get_tool_for_action(feature_configuration = features, action_name = "c++-compile"),
            "EXPLAIN": ctx.executable._explain.path,
            "FORCED": ctx.file.forced_header.path,
            "NAME": ctx.attr.title,
            "PROGRAM": program.path,
            "QUIET": "yes" if ctx.attr.quiet else "",
        },
        use_default_shell_env = True,
        inputs = depset(
            ctx.files.srcs + libraries + [ctx.file.forced_header, ctx.file._own_work],
            transitive = [headers.headers, toolchain.all_files],
        ),
        tools = [ctx.executable._explain],
        outputs = [program, log, remarks],
        mnemonic = "LearnerCompile",
        progress_message = "Compiling %{label}",
    )

    validations = []
    if not ctx.attr.quiet:
        validations.append(ctx.actions.declare_file(ctx.label.name + ".compiles"))
        ctx.actions.run_shell(
            command = 'if [[ $(head -c1 "$1") == "#" ]]; then exec "$1"; fi; touch "$2"',
            arguments = [program.path, validations[0].path],
            inputs = [program],
            outputs = validations,
            mnemonic = "LearnerCompile",
            progress_message = "Compiling %{label}",
        )
    runfiles = ctx.runfiles([log, remarks]).merge_all([d[DefaultInfo].default_runfiles for d in ctx.attr.deps])
    return [
        DefaultInfo(executable = program, files = depset([program, log]), runfiles = runfiles),
        OutputGroupInfo(_validation = depset(validations)),
    ]

learner_program = rule(
    doc = "Compiles and links one source file in one action: see compile.sh.",
    implementation = _learner_program_impl,
    attrs = {
        "copts": attr.string_list(doc = "Among them, the flag that forces the header in."),
        "deps": attr.label_list(providers = [CcInfo]),
        "forced_header": attr.label(doc = "Includes the learner's files.", allow_single_file = True),
        "linkopts": attr.string_list(),
        "quiet": attr.bool(doc = "Another program has the same sources, and speaks for both."),
        "srcs": attr.label_list(doc = "One .cc file, and its own headers.", allow_files = True),
        "title": attr.string(doc = "What a report calls it."),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
        "_compile": attr.label(default = ":compile.sh", allow_single_file = True),
        "_explain": attr.label(default = "//tools/explain", cfg = "exec", executable = True),
        "_own_work": attr.label(default = ":own_work.sh", allow_single_file = True),
    },
    executable = True,
    fragments = ["cpp"],
    toolchains = use_cc_toolchain(),
)
