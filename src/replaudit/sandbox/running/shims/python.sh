# The launcher takes Python's own command line. Only the modules that are commands go elsewhere.

if [ "$1" = -m ]; then
  case $2 in
    pip | ipykernel) note skipped "$COMMAND $*"; exit ;;
    jupyter | papermill) shift; exec "$@" ;;
    nbconvert) shift; exec jupyter "$@" ;;
    venv | virtualenv) shift 2; exec virtualenv "$@" ;;
  esac
fi
for word; do
  case $word in
    "$REPLAUDIT_LAUNCH_PYTHON" | -V | --version | -h | --help) exec "$REPLAUDIT_PYTHON" "$@" ;;
    -*) ;;
    *) break ;;
  esac
done
watched "${word:-$COMMAND}" "$REPLAUDIT_PYTHON" "$REPLAUDIT_LAUNCH_PYTHON" "$@"
