---
# ansible-builder build --file awx/execution-environment-rhel8.yml --tag registry.example.org/hpc-insight-rhel8:2.0.0
# The same image with ansible-core 2.16, the last that can manage the Python 3.6 of stock RHEL 8 nodes.
version: 3
images:
  base_image:
    name: quay.io/centos/centos:stream9
dependencies:
  python_interpreter:
    package_system: python3.11
    python_path: /usr/bin/python3.11
  ansible_core:
    package_pip: ansible-core~=2.16.0
  ansible_runner:
    package_pip: ansible-runner
  python: ../requirements.txt
  system:
    - openssh-clients
    - sshpass
    - tzdata
# A playbook of the project uses the project's copy of the collection. This one is for inventory sources, and for the
# callbacks in other projects. A clone has galaxy.yml, and an installed collection has MANIFEST.json.
additional_build_files:
  - {src: ../galaxy.ym*, dest: insight}
  - {src: ../MANIFEST.jso*, dest: insight}
  - {src: ../meta, dest: insight/meta}
  - {src: ../plugins, dest: insight/plugins}
  - {src: ../roles, dest: insight/roles}
  - {src: ../playbooks/*_*.yml, dest: insight/playbooks}
  - {src: compile-replay.sh, dest: steps}
additional_build_steps:
  append_final:
    - RUN $PYCMD -m pip install --no-cache-dir pymongo
    - COPY _build/insight /usr/share/ansible/collections/ansible_collections/hpc/insight
    - COPY _build/steps /opt/steps
    # Or every job would open with a warning that ansible-core trips in the library cryptography.
    - ENV PYTHONWARNINGS=ignore:::ansible._internal._ssh._ssh_agent
    - ENV NUMBA_CACHE_DIR=/var/cache/numba NUMBA_CPU_NAME=generic
    - RUN sh /opt/steps/compile-replay.sh
