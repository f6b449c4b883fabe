# Stands in for installers. The packages are there already, so only what they would run is run.

case "$COMMAND $1" in
  *" run")
    shift
    while [ $# -gt 0 ]; do
      case $1 in
        -n | --name | -p | --prefix | --with | --python) shift 2 ;;
        -*) shift ;;
        *.py) exec python "$@" ;;
        *) exec "$@" ;;
      esac
    done ;;
  "virtualenv "*)
    for folder; do :; done
    mkdir -p "$folder/bin" && : > "$folder/bin/activate"
    for name in python python3 pip pip3; do ln -sf "$(command -v "$name")" "$folder/bin/"; done ;;
esac
note skipped "$COMMAND $*"
