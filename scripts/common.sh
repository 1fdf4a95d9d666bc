# shellcheck shell=bash
# What the scripts share. They run from the root of the source tree.
set -euo pipefail
[[ -z ${TRACEKEEP_CORPUS:-} ]] || TRACEKEEP_CORPUS=$(realpath "$TRACEKEEP_CORPUS")
cd "$(dirname "${BASH_SOURCE[0]}")/.."

LIBRARY_PACKAGES=(
    libc6-dev libcapstone-dev libcurl4-gnutls-dev libdw-dev libelf-dev libftdi1-dev libglib2.0-dev
    libgnutls28-dev libiberty-dev libinih-dev libjansson-dev libmicrohttpd-dev libsigrok-dev
    libsqlite3-dev libsystemd-dev libusb-1.0-0-dev libzip-dev libzstd-dev zlib1g-dev
)
BUILD_PACKAGES=(autoconf automake gcc make pkg-config "${LIBRARY_PACKAGES[@]}")
TEST_PACKAGES=(
    bash-completion ca-certificates chromium curl faketime fonts-dejavu-core g++
    gcc-aarch64-linux-gnu gcc-arm-none-eabi gdb-multiarch lcov libc6-dev-arm64-cross libcmocka-dev
    libopencsd-bin libopencsd-dev libumockdev-dev man-db openocd openssl procps protobuf-compiler
    python3 qemu-system-arm qemu-user sigrok-cli socat sqlite3 systemd time umockdev zstd
)

# Many tests wait more than they work.
TEST_JOBS=$(($(nproc) + 1))

install_packages() {
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}"
} >&2

install_build_packages() {
    install_packages "${BUILD_PACKAGES[@]}"
}

install_test_packages() {
    local node=()
    command -v npm >/dev/null || node=(nodejs npm)
    install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${node[@]}"
    [[ ! package-lock.json -nt node_modules/.package-lock.json ]] || npm ci --no-audit --no-fund >&2
}

install_lint_packages() {
    install_test_packages
    install_packages clang-format clang-tidy git shellcheck
}

# The S3 server for the archive's tests. Debian has none, so without micromamba they skip.
install_s3_server() {
    [[ -x build/seaweedfs/bin/weed ]] || ! command -v micromamba >/dev/null ||
        micromamba create --quiet -y -p "$PWD/build/seaweedfs" -c conda-forge seaweedfs
} >&2

# configure_in DIRECTORY [OPTION...]: does so again only if options or packages changed.
configure_in() {
    local directory=$1 source=$PWD wanted
    shift
    wanted="$* $(pkg-config --list-all | wc -l)"
    [[ -x configure ]] || autoreconf --install
    mkdir -p "$directory"
    if [[ ! -f $directory/Makefile || $(cat "$directory/.configured" 2>/dev/null) != "$wanted" ]]; then
        (cd "$directory" && "$(realpath --relative-to=. "$source")/configure" --quiet "$@")
        echo "$wanted" >"$directory/.configured"
    fi
} >&2

# make_in DIRECTORY [TARGET...]
make_in() {
    make --no-print-directory -j"$(nproc)" -C "$@"
} >&2

# unless_quick PATTERN: passes the names of tests on, but with QUICK set, drops those that match.
unless_quick() {
    if [[ -n ${QUICK:-} ]]; then grep -vE "$1"; else cat; fi
}

# wrap SCRIPT COMMAND...: makes a script that stands for the command. As "make check" can run any
# script, that is also how it gets the unit tests of another build.
wrap() {
    mkdir -p "$(dirname "$1")"
    printf '#!/bin/bash\nexec %s "$@"\n' "$(printf '%q ' "${@:2}")" >"$1"
    chmod +x "$1"
}

# count_results STATUS LOG...: adds up TAP, and ends with "N passed, N failed". A program that dies,
# or a build that fails, reports no test as failed, so a bad status counts as one.
count_results() {
    awk -v status="$1" '
        /^ *(not )?ok .*# SKIP/ { skipped++; next }
        /^ *ok / { passed++ }
        /^ *not ok / { failed++ }
        END {
            if (skipped) print skipped " skipped"
            if ((status || !passed) && !failed) failed = 1
            print passed + 0 " passed, " failed + 0 " failed"
            exit (failed > 0)
        }' "${@:2}" /dev/null
}

# check_in DIRECTORY [MAKE-VARIABLE...]: runs its tests, and counts them.
check_in() {
    local status=0 logs
    [[ -n ${TRACEKEEP_CORPUS:-} ]] || echo "TRACEKEEP_CORPUS is unset: tests of real captures skip."
    find "$1" -name '*.trs' -delete
    VERBOSE=1 make --no-print-directory -j"$TEST_JOBS" -C "$@" check || status=1
    mapfile -t logs < <(find "$1" -name '*.trs' | sed 's/trs$/log/')
    count_results "$status" "${logs[@]}"
}
