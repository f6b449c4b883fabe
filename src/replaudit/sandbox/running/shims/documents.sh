# Stands in for jupyter, papermill and quarto: the code of each document runs, and none is rendered.

run() (
  cd "$(dirname "$1")" || exit
  name=./$(basename "$1")
  if grep -Eiq '^ *```+ *\{r[ ,}]|"(language|name)": *"i?r"' "$name"
  then traced_r "$name"
  else traced_python "$name"
  fi
)

case "$COMMAND $* " in
  "jupyter "*" --execute "* | "jupyter execute "* | "papermill "* | "quarto render "*) ;;
  *) note skipped "$COMMAND $*"; exit ;;
esac
note unrendered "$COMMAND $*"
[ "$COMMAND $*" != "quarto render" ] || set -- *.qmd
ended=0 previous=
for word; do
  case "$previous $word" in
    "--output "* | "-o "* | *" -"*) ;;
    *.ipynb | *.qmd | *.[Rr]md)
      run "$word" || ended=1
      [ "$COMMAND" != papermill ] || break ;;
  esac
  previous=$word
done
exit "$ended"
