all() { exec "$REPLAUDIT_PYTHON" "$@"; }

module() {
  name=$1
  shift
  case $name in
    pip | ipykernel) note skipped "$name $*" ;;
    jupyter | papermill) exec "$name" "$@" ;;
    nbconvert) exec jupyter nbconvert "$@" ;;
    venv | virtualenv) exec virtualenv "$@" ;;
    *)
      script=$(saved py <<END
import os, runpy, sys
sys.path[0] = os.getcwd()
runpy.run_module("$name", run_name="__main__", alter_sys=True)
END
      )
      traced_python "$script" "$@" ;;
  esac
}

for word; do
  case $word in
    "$REPLAUDIT_LAUNCH_PYTHON" | -V | --version | -h | --help) all "$@" ;;
    -*) ;;
    *) break ;;
  esac
done
while [ $# -gt 0 ]; do
  case $1 in
    -m) shift; module "$@"; exit ;;
    -c) script=$(printf '%s\n' "$2" | saved py); shift 2
        PYTHONPATH=$PWD${PYTHONPATH:+:$PYTHONPATH} traced_python "$script" "$@"; exit ;;
    -) shift; break ;;
    -W | -X) shift 2 ;;
    -*) shift ;;
    *) traced_python "$@"; exit ;;
  esac
done
PYTHONPATH=$PWD${PYTHONPATH:+:$PYTHONPATH} traced_python "$(saved py)" "$@"
