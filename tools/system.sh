# What the scripts that set up test machines share. Source it.

fail() {
    echo "$(basename "$0"): $*" >&2
    exit 1
}

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

install_debian() {
    command -v apt-get >/dev/null || fail "apt-get was not found; install the equivalent of: $*"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}
