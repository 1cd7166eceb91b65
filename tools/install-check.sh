#!/usr/bin/env bash
# Installs the committed Myriad as a stranger would, outside the checkout, and runs it.
#
# usage: install-check.sh git|package [OPTION OF cargo install]...
set -euo pipefail
root="$(cd "$(dirname "$0")/.." && pwd)"
way="$1"
shift
work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$root/target}"

if [[ "$way" == git ]]; then
    cd "$work"
    cargo install --locked --git "file://$root" myriad-cli --root . "$@"
    dependency="{ git = \"file://$root\" }"
else
    (cd "$root" && cargo package --workspace --exclude myriad-tests --no-verify)
    cd "$work"
    # In place of a registry, each package stands in for itself.
    mkdir .cargo
    echo '[patch.crates-io]' >.cargo/config.toml
    for crate in "$CARGO_TARGET_DIR"/package/*.crate; do
        tar -xzf "$crate"
        folder="$(basename "$crate" .crate)"
        [[ "$folder" == myriad-cli-* ]] || echo "${folder%-*}.path = \"$work/$folder\"" >>.cargo/config.toml
    done
    cargo install --path myriad-cli-* --root . "$@"
    dependency='"0.1"'
fi

bin/myriad --version
bin/myriad doctor
bin/myriad run wolf-sheep --json | tee run.json

cargo new --quiet stranger
cd stranger
echo "myriad-ecs = $dependency" >>Cargo.toml
# shellcheck disable=SC2016
sed -n '/^```rust$/,/^```$/{/^```/!p}' "$root/README.md" >src/main.rs
digest="$(cargo run --quiet | grep -oE '[0-9a-f]{64}')"
grep -q "$digest" ../run.json
echo "the program and the library both give $digest"
