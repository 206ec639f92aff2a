# shellcheck shell=bash
# Finds or installs what ./dev needs. Programs that Debian lacks go under .tools.

BUILD_PACKAGES=(gcc libc6-dev cmake ninja-build pkg-config libglib2.0-dev libjansson-dev
    libsqlite3-dev libyaml-dev libcsv-dev libarchive-dev libsodium-dev libmicrohttpd-dev libsystemd-dev
    libcurl4-openssl-dev libgnutls28-dev libnghttp2-dev libcjose-dev bubblewrap tzdata)
TEST_PACKAGES=(curl git jq openssl sqlite3 unzip iproute2 slirp4netns)
PACKAGING_PACKAGES=(dpkg-dev file)
CHECK_PACKAGES=(libcriterion-dev clang-format clang-tidy shellcheck chromium-headless-shell "${TEST_PACKAGES[@]}")
CHECK_PACKAGES+=("${PACKAGING_PACKAGES[@]}" firefox-esr groff-base pyflakes3 systemd zsh)
FUZZ_PACKAGES=(clang libclang-rt-dev libcriterion-dev)
export BUILD_PACKAGES TEST_PACKAGES CHECK_PACKAGES FUZZ_PACKAGES

TOOLS=$PWD/.tools
TOFU_VERSION=1.11.5
OLD_TOFU_VERSION=1.9.1
TERRAFORM_VERSION=1.15.5
OPA_VERSION=1.17.0
NOMAD_VERSION=1.11.3
ACTIONLINT_VERSION=1.7.12
LITESTREAM_VERSION=0.5.10
TOFU_RELEASE_URL=${TOFU_RELEASE_URL:-https://github.com/opentofu/opentofu/releases/download/v$TOFU_VERSION}
export CHECKPOINT_DISABLE=1

die() {
    echo "dev: $*" >&2
    exit 1
}

install_packages() {
    local package missing=() sudo=()
    # Elsewhere than on Debian and its kin, CMake names what is missing.
    command -v dpkg-query >/dev/null || return 0
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    [[ ${#missing[@]} -gt 0 ]] || return 0
    echo "Installing ${missing[*]}"
    [[ $EUID -eq 0 ]] || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# npm_install DIRECTORY: what its lock file names.
npm_install() {
    [[ ! $1/node_modules -nt $1/package-lock.json ]] || return 0
    command -v npm >/dev/null || install_packages nodejs npm
    (cd "$1" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >/dev/null)
}

# Huawei's signer, a schema validator, a browser's driver and the linters, for the tests in JavaScript.
install_node_packages() {
    command -v node >/dev/null || install_packages nodejs
    npm_install tests
}

# Preact and htm, which are compiled into the program.
install_dashboard_packages() {
    npm_install orchestrator/dashboard
}

conda_program() {
    command -v micromamba || command -v conda
}

# conda_install NAME PACKAGE...: makes the environment .tools/NAME from conda-forge.
conda_install() {
    echo "Installing ${*:2} from conda-forge"
    rm -rf "${TOOLS:?}/$1"
    "$(conda_program)" create -y -q -p "$TOOLS/$1" --override-channels -c conda-forge "${@:2}" >/dev/null
}

download_tofu() {
    install_packages curl ca-certificates
    local machine archive sums=tofu_${TOFU_VERSION}_SHA256SUMS download=$TOOLS/download file
    machine=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
    archive=tofu_${TOFU_VERSION}_linux_$machine.tar.gz
    echo "Downloading $archive"
    mkdir -p "$download" "$TOOLS/tofu/bin"
    for file in "$archive" "$sums"; do
        curl -fsSL --proto-redir '=https' -o "$download/$file" "$TOFU_RELEASE_URL/$file"
    done
    (cd "$download" && grep " $archive\$" "$sums" | sha256sum --check --quiet) ||
        die "$archive does not match its published checksum, so it was not installed"
    tar -xzf "$download/$archive" -C "$download" tofu
    mv "$download/tofu" "$TOOLS/tofu/bin/tofu"
    rm -r "$download"
}

# Exports STACKFAN_TOFU.
find_tofu() {
    STACKFAN_TOFU=${STACKFAN_TOFU:-$(command -v tofu || echo "$TOOLS/tofu/bin/tofu")}
    export STACKFAN_TOFU
    if [[ $STACKFAN_TOFU != "$TOOLS/tofu/bin/tofu" || -x $STACKFAN_TOFU ]]; then
        return
    elif conda_program >/dev/null; then
        conda_install tofu "opentofu=$TOFU_VERSION"
    else
        download_tofu
    fi
}

# conda_providers MIRROR PACKAGE...: adds providers from conda-forge to a mirror.
conda_providers() {
    conda_install providers --no-deps "${@:2}"
    # They install under Terraform's name for the registry, and tofu looks under its own.
    mkdir -p "$1/registry.opentofu.org/hashicorp"
    mv "$TOOLS/providers/plugins/registry.terraform.io/hashicorp"/* "$1/registry.opentofu.org/hashicorp"
    rm -r "$TOOLS/providers"
}

# Exports STACKFAN_PROVIDER_MIRROR, a mirror with the local and random providers.
find_providers() {
    export STACKFAN_PROVIDER_MIRROR=${STACKFAN_PROVIDER_MIRROR:-$TOOLS/mirror}
    [[ $STACKFAN_PROVIDER_MIRROR == "$TOOLS/mirror" && ! -d $TOOLS/mirror ]] || return 0
    local draft=$TOOLS/mirror.draft
    rm -rf "$draft"
    mkdir -p "$draft"
    if conda_program >/dev/null; then
        conda_providers "$draft" terraform-provider-local terraform-provider-random
    else
        install_packages ca-certificates
        "$STACKFAN_TOFU" -chdir=examples/demo/baseline providers mirror "$draft"
    fi
    mv "$draft" "$TOOLS/mirror"
}

# Adds the archive provider, which only the tests need, to the mirror of find_providers.
find_archive_provider() {
    [[ $STACKFAN_PROVIDER_MIRROR == "$TOOLS/mirror" && ! -d $TOOLS/mirror/registry.opentofu.org/hashicorp/archive ]] || return 0
    conda_program >/dev/null || die "the tests of saved plans need micromamba or conda to install the archive provider"
    conda_providers "$TOOLS/mirror" terraform-provider-archive
}

# Makes .tools/sdk-mirror, for the tests of the schema cache. Between them, its providers use both
# plugin protocols, the plugin framework, SDKv2, and the SDK before that.
find_sdk_providers() {
    [[ ! -d $TOOLS/sdk-mirror ]] || return 0
    conda_program >/dev/null || die "the tests of the schema cache need micromamba or conda to install providers"
    rm -rf "$TOOLS/sdk-mirror.draft"
    conda_providers "$TOOLS/sdk-mirror.draft" terraform-provider-{random=3.9.0,time=0.14.0,restapi=3.0.0} \
        terraform-provider-{keycloak=5.7.0,template=2.2.0}
    mv "$TOOLS/sdk-mirror.draft" "$TOOLS/sdk-mirror"
}

# Installs the other engines that the core of the tests runs on.
find_engines() {
    [[ ! -x $TOOLS/tofu19/bin/tofu || ! -x $TOOLS/terraform/bin/terraform ]] || return 0
    conda_program >/dev/null || die "the tests of engines need micromamba or conda to install them"
    [[ -x $TOOLS/tofu19/bin/tofu ]] || conda_install tofu19 --no-deps "opentofu=$OLD_TOFU_VERSION"
    [[ -x $TOOLS/terraform/bin/terraform ]] || conda_install terraform --no-deps "terraform=$TERRAFORM_VERSION"
}

# find_program VARIABLE NAME PACKAGE WHO_NEEDS
# Exports the program's path in VARIABLE, and installs PACKAGE from conda-forge if it is missing.
find_program() {
    local path=${!1:-$(command -v "$2" || echo "$TOOLS/$2/bin/$2")}
    export "$1=$path"
    [[ ! -x $path ]] || return 0
    conda_program >/dev/null || die "$4 $2 on PATH, or micromamba or conda to install it"
    conda_install "$2" --no-deps "$3"
}

find_opa() {
    find_program STACKFAN_OPA opa "opa=$OPA_VERSION" "the tests of hooks need"
}

find_nomad() {
    find_program STACKFAN_NOMAD nomad "nomad=$NOMAD_VERSION" "the tests of clusters need"
}

find_litestream() {
    find_program STACKFAN_LITESTREAM litestream "litestream=$LITESTREAM_VERSION" "the tests of the continuous copy need"
}

find_terragrunt() {
    find_program TERRAGRUNT terragrunt terragrunt "the tests of import and the benchmarks need"
}

find_actionlint() {
    find_program ACTIONLINT actionlint "actionlint=$ACTIONLINT_VERSION" "the test of the GitHub workflow needs"
}

# Exports PROMTOOL. Installing Debian's package would start a Prometheus, so it is only unpacked.
find_promtool() {
    PROMTOOL=$(command -v promtool || echo "$TOOLS/prometheus/usr/bin/promtool")
    export PROMTOOL
    [[ ! -x $PROMTOOL ]] || return 0
    mkdir -p "$TOOLS/prometheus"
    (cd "$TOOLS/prometheus" && apt-get download -qq prometheus && dpkg-deb -x prometheus_*.deb . && rm prometheus_*.deb)
}

# Installs moto, the AWS CLI, jq and a mirror with the aws provider.
install_aws_tools() {
    # The mirror comes last, so it marks a whole installation.
    [[ ! -d $TOOLS/aws/mirror ]] || return 0
    conda_program >/dev/null || die "the tests of AWS need micromamba or conda to install their tools"
    conda_install aws moto awscli jq
    conda_providers "$TOOLS/aws/mirror.draft" terraform-provider-aws
    mv "$TOOLS/aws/mirror.draft" "$TOOLS/aws/mirror"
}

# Puts those on PATH, and exports that mirror as STACKFAN_PROVIDER_MIRROR.
find_aws_tools() {
    install_packages curl
    install_aws_tools
    export PATH=$TOOLS/aws/bin:$PATH STACKFAN_PROVIDER_MIRROR=$TOOLS/aws/mirror
}
