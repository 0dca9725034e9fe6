# Every way to install, outside the checkout, and the checks that need an installed copy.
python=$(./run python -c 'import sys; print(sys.executable)')
work=$CI_TMP/install
clone=$work/clone
git clone --quiet . "$clone"

make_venv() { # FOLDER PYTHON PACKAGE...
    "$2" -m venv --without-pip "$1"
    "$python" -m pip --python "$1/bin/python" install --quiet --no-compile "${@:3}"
}

within() { # VENV COMMAND...: in a new, empty folder that is also the home
    local folder
    folder=$(mktemp -d "$work/run XXXX")
    (cd "$folder" && HOME=$folder LC_ALL=C.UTF-8 PATH=$1/bin:$PATH "${@:2}" </dev/null 2>&1 | cat)
}

one_month=hpc_insight_end=2025-02-01
playbooks_run() { # VENV [VARIABLE=VALUE]...: the demo, and then each other playbook on a little of its data
    local log demo playbook
    demo=$(mktemp -d "$work/demo XXXX") log=$(mktemp "$work/log XXXX")
    cat >"$demo/inputs.yml" <<INPUTS
hpc_insight_src: "$demo/sacct.txt"
daemon_top_samples: ["$demo/synthetic/sdiag.1.txt", "$demo/synthetic/sdiag.2.txt"]
pilot_profile_src: "$demo/synthetic/rp.session.synthetic"
ansible_python_interpreter: "$1/bin/python"
INPUTS
    within "$1" env "${@:2}" ansible-playbook hpc.insight.demo -e "demo_dest='$demo' $one_month" >"$log" &&
        sed -n '/^ANSWERS/,$p' "$log" | grep 'capacity_plan/report.html' >/dev/null &&
        grep -q 'CGROUP PERF RECAP' "$log" ||
        { cat "$log"; return 1; }
    head -200 "$demo/synthetic/sacct.txt" >"$demo/sacct.txt"
    for playbook in $(basename --suffix=.yml playbooks/*.yml | grep -vx demo); do
        within "$1" env "${@:2}" ansible-playbook "hpc.insight.$playbook" -i localhost, -c local -e "@$demo/inputs.yml" >"$log" &&
            grep -Eq "hpc-insight-output/($playbook/.*|index.)html" "$log" ||
            { cat "$log"; return 1; }
    done
}

make_venv "$work/tools" "$python" ansible-builder antsibull-docs build galaxy-importer
within "$work/tools" python -m build --wheel --outdir "$work/dist" "$clone" >"$work/build.log" || { cat "$work/build.log"; false; }
within "$CI_TMP/core-2.16" ansible-galaxy collection build --output-path "$work/dist" "$clone"
wheel=$(echo "$work"/dist/*.whl) tarball=$(echo "$work"/dist/*.tar.gz)

step "The wheel and the tarball hold what they should, and nothing else"
product=(galaxy.yml requirements.txt meta playbooks plugins roles ':!playbooks/collections')
diff <(git ls-files -- "${product[@]}" | sort) \
    <("$python" -m zipfile --list "$wheel" | awk 'NR > 1 && $1 !~ /dist-info/ {print $1}' | cut -d/ -f4- | sort)
diff <({ git ls-files -- "${product[@]:1}" CHANGELOG.md LICENSE README.md awx docs; printf '%s.json\n' FILES MANIFEST; } | sort) \
    <(tar --list --file "$tarball" | grep -v '/$' | sort)

step "pip: the wheel with the newest ansible-core. A git URL gives the same files"
"$python" -m pip --python "$CI_TMP/core-newest/bin/python" install --quiet --no-compile "$wheel"
playbooks_run "$CI_TMP/core-newest" &
with_pip=$!
make_venv "$work/pip" "$python" 'ansible-core~=2.19.0'
"$python" -m pip --python "$work/pip/bin/python" install --quiet --no-compile --no-deps "git+file://$clone"
diff --recursive --exclude=__pycache__ {"$CI_TMP/core-newest","$work/pip"}/lib/python3.*/site-packages/ansible_collections

step "ansible-galaxy: the tarball with ansible-core 2.16. A git URL gives the same files"
within "$CI_TMP/core-2.16" ansible-galaxy collection install --collections-path "$work/tarball" "$tarball"
within "$CI_TMP/core-2.16" ansible-galaxy collection install --collections-path "$work/git" "git+file://$clone"
diff --recursive --exclude={FILES,MANIFEST}.json "$work"/{tarball,git}/ansible_collections/hpc
# With no library, the census and the recap work, and the first report names what it lacks.
within "$CI_TMP/core-2.16" env ANSIBLE_COLLECTIONS_PATH="$work/tarball" ansible-playbook hpc.insight.demo >"$work/bare.log" || true
for phrase in '1 reachable' 'CGROUP PERF RECAP' 'pip install numpy charset-normalizer xopen plotly'; do
    grep -qF "$phrase" "$work/bare.log" || { cat "$work/bare.log"; false; }
done
installed=$work/tarball/ansible_collections/hpc/insight
"$python" -m pip --python "$CI_TMP/core-2.16/bin/python" install --quiet --no-compile --requirement "$installed/requirements.txt"
playbooks_run "$CI_TMP/core-2.16" ANSIBLE_COLLECTIONS_PATH="$work/tarball"
wait $with_pip

step "AWX's jobs with ansible-core 2.16, as in the image for RHEL 8"
HPC_INSIGHT_NODE_PYTHON=$CI_TMP/python3.6/bin/python HPC_INSIGHT_ANSIBLE_BIN=$CI_TMP/core-2.16/bin \
    ./run pytest --fail-on-skip -n0 -m 'not slow' -k 'slices_reach or daemon_top' tests/integration/site/test_awx_jobs.py

step "ansible-builder, antsibull-docs and galaxy-importer"
within "$work/tools" ansible-builder introspect "$work/tarball" | grep -F duckdb
for image in "$installed"/awx/execution-environment*.yml; do
    within "$work/tools" ansible-builder create --file "$image"
done
within "$work/tools" antsibull-docs lint-collection-docs --plugin-docs --skip-rstcheck --validate-collection-refs=self "$installed"
within "$work/tools" python -m galaxy_importer.main "$tarball" >"$work/importer.log" || { cat "$work/importer.log"; false; }
grep -E '^(WARNING|ERROR)|completed successfully' "$work/importer.log"

step "ansible-test sanity, without the tests that download"
online=(ansible-doc changelog import pep8 pylint runtime-metadata validate-modules yamllint)
(cd "$installed" && HOME=$work LC_ALL=C.UTF-8 PATH=$work/pip/bin:$PATH ansible-test sanity --local --python 3.11 "${online[@]/#/--skip-test=}" </dev/null)
