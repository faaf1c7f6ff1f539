# All that runs on another machine. A request calls one of these functions with quoted words, which are never evaluated.
# It is answered in records: $mark, a letter for the kind, and fields that end in NUL. picture.py reads them.

export LC_ALL=C
unset CDPATH
IFS=
set +euf

say() {
  printf %s "$mark$1"
  shift
  printf '%s\0' "$@"
}

# Between two rounds, the shell keeps no file system busy.
finish() {
  cd /
  say H "$HOME" "$start"
  say Z
}

# Looking

# A new round of looking: how many names may be listed, and how many files of what size are sent unasked.
allow() { names_left=$1 files_left=$2 file_bytes=$3; }

statuses() { stat -c "${mark}S%f %s %u %g %i %h %Y %y %n" -- "$@" 2>/dev/null; }

content() {
  say C "$1"
  head -c "$2" -- "$1" 2>/dev/null
}

contents() {
  say B "$1"
  bytes=$2
  shift 2
  cat -- "$@" 2>/dev/null | head -c "$bytes"
  statuses "$@"
}

# Each path in its real folder. Where that cannot be entered, the first name on the way that is at fault.
survey() {
  entered=-
  for path do
    while [ "${path%/*}" != "$entered" ]; do
      if cd -P -- "${path%/*}/" 2>/dev/null; then
        entered=${path%/*}
        say R "$entered" "$PWD"
      else
        case $path in */*) path=${path%/*} ;; *) continue 2 ;; esac
      fi
    done
    describe "${PWD%/}/${path##*/}"
  done
  statuses "$@"
}

describe() {
  if [ -L "$1" ]; then
    say L "$1"
    readlink -- "$1"
  elif [ -e "$1" ]; then
    rights=
    [ -r "$1" ] && rights=r
    [ -w "$1" ] && rights=${rights}w
    say F "$1" "$rights"
    case $1 in /proc/* | /sys/*) return ;; esac
    if [ "$files_left" -gt 0 ] && [ -f "$1" ] && [ -r "$1" ]; then
      files_left=$((files_left - 1))
      content "$1" "$file_bytes"
    fi
  else
    say A "$1"
  fi
}

# With `deep` set, also all that the folders hold. `links` counts down along a chain of symlinks.
look() {
  survey "$@"
  for path do
    if [ -L "$path" ] && [ "$links" -gt 0 ]; then
      links=$((links - 1))
      target=$(readlink -- "$path") || continue
      case $target in /*) look "$target" ;; *) look "${path%/*}/$target" ;; esac
    elif [ "$deep" ] && [ -d "$path" ]; then
      list "$path"
    fi
  done
}

list() {
  cd -P -- "$1" 2>/dev/null && [ -r . ] || return
  set -- "${PWD%/}"/* "${PWD%/}"/.[!.]* "${PWD%/}"/..?*
  say D "$PWD" "$@"
  [ $# -le 1000 ] && [ $# -le "$names_left" ] || return
  names_left=$((names_left - $#))
  survey "$@"
  [ "$deep" ] || return
  for path do
    case ${path##*/} in .git | node_modules | vendor | proc | sys) continue ;; esac
    [ -d "$path" ] && [ ! -L "$path" ] && list "$path"
  done
}

# The folder that the words of a command count from: none, the home folder, or where the shell started.
anchor() {
  deep=$2 links=8
  case $1 in home) base=$HOME ;; start) base=$start ;; *) base= ;; esac
  base=${base%/}
}

path() {
  anchor "$1" "$2"
  look "$base$3"
}

# With an empty IFS, the shell does nothing to an unquoted value but match it against names.
glob() {
  anchor "$1" "$2"
  pattern=$3
  set -- "$base"$pattern
  say G "$base" "$pattern" "$@"
  [ $# -le 1000 ] && look "$@"
}

folder() {
  deep=
  list "$1"
}

user() { say U "$(id -u)"; }

# What tells a path from its namesake on another machine: the kernel's run, and the nearest folder that exists.
identity() {
  read -r boot 2>/dev/null </proc/sys/kernel/random/boot_id || return
  for path do
    around=${path%/*}
    while [ "$around" ] && [ ! -d "$around" ]; do around=${around%/*}; done
    say I "$path" "$boot $around $(stat -L -c %d:%i -- "$around/")"
  done
}

# Changing. No hook asks for these.

attempt() { said=$(trap '' HUP PIPE; "$@" 2>&1 </dev/null) || say E "$said"; }

# One of many in a request. Each is answered, so that a slow disk is not taken for a dead host.
try_for() {
  subject=$1
  shift
  if (trap '' HUP PIPE; "$@" >/dev/null 2>&1 </dev/null); then say K; else say E "$subject"; fi
}

spill() { for format do printf "$format" || return; done; }

replace() {
  draft=$1 path=$2 mode=$3 owner=$4
  shift 4
  umask 077
  set -C
  spill "$@" >"$draft" && {
    chown -- "$owner" "$draft" 2>/dev/null
    sync "$draft" 2>/dev/null
    chmod "$mode" "$draft"
  } && { [ ! -L "$path" ] || rm -f -- "$path"; } && [ ! -d "$path" ] && mv -f -- "$draft" "$path" && return
  rm -f -- "$draft"
  return 1
}

overwrite() {
  path=$1
  shift
  [ ! -L "$path" ] && spill "$@" >"$path"
}

cd -P . 2>/dev/null
start=$PWD
