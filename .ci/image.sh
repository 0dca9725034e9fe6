#!/bin/bash
# image.sh FOLDER: makes a root that holds only what awx/execution-environment.yml would put in the image, on Debian in
# place of CentOS. The tests run AWX's jobs in it if HPC_INSIGHT_AWX_IMAGE names the folder.
set -euo pipefail
cd "$(dirname "$0")/.."
image=$1 context=$(mktemp -d)
trap 'rm -rf "$context"' EXIT

./run ansible-builder create --file awx/execution-environment.yml --context "$context" >/dev/null
asked() { ./run python -c "import yaml; wanted = yaml.safe_load(open('awx/execution-environment.yml')); print($1)"; }
system=$(asked '",".join(wanted["dependencies"]["system"]).replace("clients", "client")')
mmdebstrap --quiet --variant=essential --include="python3,libstdc++6,$system" bookworm "$image" /etc/apt/sources.list.d/debian.sources

packages=$image/usr/local/lib/python3.11/dist-packages
./run pip install --quiet --no-warn-conflicts --root-user-action ignore --target "$packages" --python-version 3.11 --only-binary :all: \
    "$(asked 'wanted["dependencies"]["ansible_core"]["package_pip"]')" ansible-runner pymongo -r "$context/_build/requirements.txt"
sed -i '1s|.*|#!/usr/bin/python3|' "$packages"/bin/ansible*
mv "$packages"/bin/ansible* "$image/usr/local/bin"

# The definition's last steps, but for pip's, which is done above.
touch "$image/etc/image-environment"
while read -r instruction first rest; do
    case "$instruction $first" in
    COPY*) mkdir -p "$image$rest" && cp -r "$context/$first/." "$image$rest" ;;
    ENV*) echo "$first $rest" >>"$image/etc/image-environment" ;;
    'RUN sh') bwrap --bind "$image" / --dev /dev --proc /proc env -i PATH=/usr/local/bin:/usr/bin $(<"$image/etc/image-environment") \
        sh "$rest" >"$context/log" 2>&1 || { cat "$context/log"; false; } ;;
    esac
done < <(asked '"\n".join(wanted["additional_build_steps"]["append_final"])')
