# Debian has no MongoDB.
micromamba create --yes --quiet --prefix "$CI_TMP/mongodb" --channel conda-forge mongodb
export HPC_INSIGHT_MONGOD=$CI_TMP/mongodb/bin/mongod
