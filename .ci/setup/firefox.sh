# The checks of every page run in Firefox too. Debian has no geckodriver.
apt_install firefox-esr
micromamba create --yes --quiet --prefix "$CI_TMP/geckodriver" --channel conda-forge geckodriver
export HPC_INSIGHT_GECKODRIVER=$CI_TMP/geckodriver/bin/geckodriver
