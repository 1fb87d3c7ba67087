# An installation, away from its build. `./dev package --check` runs the same on the tarball, and the check_ files too.
# A sanitizer's runtime does not work under the name that an installation gives it.
if(NOT VKSCOPE_SANITIZER)
  vkscope_pytest(installation_test test_installation.py)
endif()
