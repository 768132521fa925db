# Linux for the course, on macOS, Windows or anywhere else: see docs/setup.md. The image holds only
# tools. Your clone is mounted into it, and ./bazelw installs Bazel on its first run.
FROM debian:12

RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates clangd-19 curl g++ gdb git googletest less locales procps strace sudo \
    && rm -rf /var/lib/apt/lists/* \
    && ln -s /usr/bin/clangd-19 /usr/local/bin/clangd

# An editor's terminal may ask for either of these.
RUN localedef -i en_US -f UTF-8 en_US.UTF-8 && localedef -i zh_CN -f UTF-8 zh_CN.UTF-8
ENV LANG=C.UTF-8

# On Linux and in WSL, only the clone's owner can write to it: --build-arg LEARNER_UID="$(id -u)".
# Docker Desktop may show the clone as root's, and Git refuses that unless it is called safe.
ARG LEARNER_UID=1000
RUN useradd --create-home --shell /bin/bash --non-unique --uid "$LEARNER_UID" learner \
    && echo 'learner ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/learner \
    && git config --system safe.directory '*'

USER learner
WORKDIR /course
CMD ["bash"]
