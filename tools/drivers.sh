#!/usr/bin/env bash
# Sets up software Vulkan drivers, which test the GPU path on a machine without a GPU.
set -euo pipefail

root="$(cd "$(dirname "$0")/.." && pwd)"
conda_prefix="${MYRIAD_DRIVERS:-$root/target/drivers}/lavapipe-26"
drivers=(lavapipe lavapipe-26 swiftshader)

usage() {
    cat <<'END'
usage: tools/drivers.sh install DRIVER...       install those that are missing
       tools/drivers.sh run DRIVER COMMAND...   run a command that sees only that driver
       tools/drivers.sh list                    show which are installed

drivers: lavapipe      Debian's mesa-vulkan-drivers
         lavapipe-26   conda-forge's mesa-lavapipe, through micromamba
         swiftshader   Debian's chromium-common

lavapipe-26 goes in target/drivers, or in the folder that MYRIAD_DRIVERS names.
END
}

# shellcheck source=tools/system.sh
source "$root/tools/system.sh"

require_known() {
    [[ " ${drivers[*]} " == *" $1 "* ]] || fail "there is no driver '$1'; choose from: ${drivers[*]}"
}

# Prints the file that tells the Vulkan loader about a driver, or fails if there is none.
manifest() {
    local candidates
    case "$1" in
        lavapipe) candidates=(/usr/share/vulkan/icd.d/lvp_icd.{"$(uname -m)".,}json) ;;
        lavapipe-26) candidates=("$conda_prefix"/share/vulkan/icd.d/lvp_icd.{"$(uname -m)".,}json) ;;
        swiftshader) candidates=(/usr/lib/chromium/vk_swiftshader_icd.json) ;;
    esac
    for candidate in "${candidates[@]}"; do
        if [ -f "$candidate" ]; then
            echo "$candidate"
            return
        fi
    done
    return 1
}

install_conda() {
    command -v micromamba >/dev/null ||
        fail "lavapipe-26 needs micromamba, which is not on the PATH; install it, or use another driver"
    micromamba create --yes --quiet --prefix "$conda_prefix" --channel conda-forge 'mesa-lavapipe=26'
}

has_loader() { [[ "$(PATH="$PATH:/sbin" ldconfig -p)" == *libvulkan.so.1* ]]; }

install() {
    local packages=()
    for driver in "$@"; do require_known "$driver"; done
    has_loader || packages+=(libvulkan1)
    for driver in "$@"; do
        manifest "$driver" >/dev/null && continue
        case "$driver" in
            lavapipe) packages+=(mesa-vulkan-drivers) ;;
            lavapipe-26) install_conda ;;
            swiftshader) packages+=(chromium-common) ;;
        esac
    done
    if [ "${#packages[@]}" != 0 ]; then install_debian "${packages[@]}"; fi
    for driver in "$@"; do
        manifest "$driver" >/dev/null || fail "$driver was installed, but its manifest is missing"
    done
}

run() {
    local file
    require_known "$1"
    file="$(manifest "$1")" || fail "$1 is not installed; run: tools/drivers.sh install $1"
    # Older loaders know only the first name, and newer ones let the second override it.
    VK_ICD_FILENAMES="$file" VK_DRIVER_FILES="$file" WGPU_BACKEND=vulkan exec "${@:2}"
}

list() {
    for driver in "${drivers[@]}"; do
        printf '%-12s %s\n' "$driver" "$(manifest "$driver" || echo 'not installed')"
    done
}

case "${1:-}" in
    install) [ $# -ge 2 ] || fail "name a driver: ${drivers[*]}"; install "${@:2}" ;;
    run) [ $# -ge 3 ] || fail "name a driver and a command"; run "${@:2}" ;;
    list) list ;;
    -h | --help) usage ;;
    *) usage >&2; exit 2 ;;
esac
