# opsmith itself says what may come next, so this file knows no command.
_opsmith() {
  local answer
  mapfile -t answer < <("$1" complete -- "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$2" 2>/dev/null)
  COMPREPLY=()
  case ${answer[0]:-} in
    :files) compopt -o default ;;
    :folders) compopt -o dirnames ;;
    *) COMPREPLY=("${answer[@]%%$'\t'*}") ;;
  esac
}
complete -F _opsmith opsmith
