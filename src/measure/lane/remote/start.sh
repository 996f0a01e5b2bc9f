# Runs on a remote lane, inside its container if it has one. Every name arrives as an argument.
#   serve   SETUP RELEASE MACHINE WORKER [FLAG...]   becomes the worker, or says that there is none
#   install SETUP RELEASE                            unpacks a worker from standard input

opsmith_arguments=("$@")
set --

# A path is taken from the home folder unless it is absolute.
opsmith_path() {
  case $1 in
    /*) REPLY=$1 ;;
    *) REPLY=$HOME/${1#"~/"} ;;
  esac
}

if [ -n "${opsmith_arguments[1]}" ]; then
  opsmith_path "${opsmith_arguments[1]}"
  if ! [ -f "$REPLY" ] || ! [ -r "$REPLY" ]; then
    printf 'cannot read the setup script %s\n' "$REPLY" >&2
    exit 1
  fi
  # Its status is that of its last line, which in vendors' scripts means nothing.
  . "$REPLY" </dev/null >&2
  set +eu
fi

set -- "${opsmith_arguments[@]}"
workers=${OPSMITH_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/opsmith}/workers
sent=$workers/$3

if [ "$1" = install ]; then
  mkdir -p -- "$workers" && staged=$(mktemp -d -- "$workers/new.XXXXXX") || exit 1
  trap 'rm -rf -- "$staged"' EXIT
  (cd -- "$staged" && tar -xzmo -f -) || exit 1
  # Another process may have installed it meanwhile.
  mv -T -- "$staged" "$sent" || [ -d "$sent" ] || exit 1
  find "$workers" -mindepth 1 -maxdepth 1 -mtime +30 -exec rm -rf -- {} +
  exit 0
fi

machine=$(uname -m)
if [ -z "$5" ] && [ "$machine" = "$4" ]; then
  if [ -d "$sent" ]; then
    touch -- "$sent"
    unset OPSMITH_PLUGIN_PATH
    # With the sender's own libraries, so that the age of this system does not matter.
    exec "$sent/system/loader" --library-path '$ORIGIN:$ORIGIN/system' "$sent/opsmith-worker" --serve "${@:6}"
  fi
  echo 'opsmith-worker: absent'
  exit 0
fi

opsmith_path "${5:-.local/lib/opsmith/opsmith-worker}"
[ -f "$REPLY" ] && exec "$REPLY" --serve "${@:6}"
printf 'there is no worker at %s on this %s machine. Build one there, and name it with worker=PATH in the lane.\n' \
  "$REPLY" "$machine" >&2
exit 1
