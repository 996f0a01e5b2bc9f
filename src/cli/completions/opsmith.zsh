#compdef opsmith
# opsmith itself says what may come next, so this file knows no command.
local -a answer
answer=(${(f)"$(${(Q)words[1]} complete -- "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
case $answer[1] in
  :files) _files ;;
  :folders) _files -/ ;;
  *)
    answer=(${answer/$'\t'/:})
    _describe opsmith answer
    ;;
esac
