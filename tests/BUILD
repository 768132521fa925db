load("//tools:exercises.bzl", "EXERCISES")
load("//tools/bazel:course.bzl", "STEPS", "short_name")

# The learner's work. These are `manual`, so a wildcard checks only the reference.
[
    test_suite(
        name = short_name(step),
        tags = ["manual"],
        tests = ["//tests/%s:%s" % (
            short_name(step),
            exercise["name"],
        ) for exercise in EXERCISES[step]],
    )
    for step in STEPS
]

# The five steps, without the optional part II.
test_suite(
    name = "part1",
    tags = ["manual"],
    tests = [short_name(step) for step in STEPS[:5]],
)

test_suite(
    name = "exercises",
    tags = ["manual"],
    tests = [short_name(step) for step in STEPS],
)
