# Shared by the scripts beside it: installs what a Debian machine lacks, and says so.

install_packages() {
    local package missing=() sudo=()
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian: install your system's versions of $* if they are missing." >&2
        return
    fi
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || sudo=(sudo)
    echo "Installing with apt: ${missing[*]}" >&2
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Mesa has the Vulkan drivers for Intel and AMD, and a software one for a machine with no GPU.
install_graphics() {
    if [[ -e /dev/nvidiactl ]] && compgen -G '/*/*/vulkan/icd.d/nvidia*' >/dev/null; then
        install_packages libvulkan1 "$@"
    else
        install_packages libvulkan1 mesa-vulkan-drivers "$@"
    fi
}

# Unpacked and not installed, since its package would start a server on every interface.
install_sshd() {
    local folder
    folder=$(realpath -m "${CARGO_TARGET_DIR:-target}/sshd")
    install_packages openssh-client libwrap0
    [[ -x /usr/sbin/sshd || -x $folder/usr/sbin/sshd ]] || ! command -v apt-get >/dev/null ||
        (mkdir -p "$folder" && cd "$folder" && apt-get download -qq openssh-server && dpkg-deb --extract openssh-server_*.deb .)
    PATH=$PATH:/usr/sbin:$folder/usr/sbin
}

WINDOW_PACKAGES=(libx11-6 libx11-xcb1 libxkbcommon-x11-0 libxcursor1 libxi6 libxrandr2)

install_rust() {
    local needed
    needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
    command -v cc >/dev/null || install_packages build-essential
    if command -v rustc >/dev/null && printf '%s\n' "$needed" "$(rustc -V | cut -d' ' -f2)" | sort -CV; then
        return
    fi
    echo "Installing Rust $needed with rustup" >&2
    if ! command -v rustup >/dev/null; then
        install_packages curl ca-certificates
        curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path --default-toolchain none
    fi
    rustup toolchain install "$needed"
    export RUSTUP_TOOLCHAIN=$needed
}

# The arguments are pip's. The packages are then PYTHON's.
install_python() {
    local folder
    folder=$(realpath -m "${CARGO_TARGET_DIR:-target}/python")
    PYTHON=$folder/bin/python
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
    [[ -x $PYTHON ]] || python3 -m venv "$folder"
    "$PYTHON" -m pip install --quiet --disable-pip-version-check "$@"
}

PROGRAM=${CARGO_TARGET_DIR:-target}/release/tracescape
# Mesa complains on stderr without it.
export XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-${TMPDIR:-/tmp}}
