#compdef heapdex
# zsh completion for heapdex. Commands, options and choices come from the program's own --help.

local program=${~words[1]} help line action description
local -a specs match mbegin mend

if (( CURRENT == 2 )); then
  for line in ${(f)"$($program --help 2>/dev/null)"}; do
    [[ $line =~ '^  ([a-z-]+) +(.*)' ]] && specs+=("$match[1]:$match[2]")
  done
  _describe command specs
  return
fi

help=$($program $words[2] --help 2>/dev/null)
# The description of a long option is on a line of its own.
help=${help//$'\n'        /  }
for line in ${(f)help}; do
  [[ $line =~ '^  (-[[:alnum:]])?,? +(--[[:alnum:]-]+) ?([^ ]*)  +(.*)' ]] || continue
  case $match[3] in
    '') action= ;;
    *\|*) action=":choice:(${match[3]//|/ })" ;;
    DIR) action=':directory:_files -/' ;;
    *PATH|*FILE|OUT|LIST|BINARY) action=":$match[3]:_files" ;;
    *) action=":$match[3]: " ;;
  esac
  description="[${match[4]//\]/\\]}]"
  specs+=("*$match[2]${action:+=}$description$action")
  [[ -n $match[1] ]] && specs+=("*$match[1]${action:++}$description$action")
done

shift words
(( CURRENT-- ))
_arguments -S $specs '*:file:_files'
