# shellcheck shell=bash
# bash completion for heapdex. Commands, options and choices come from the program's own --help.
# Where it offers nothing, bash completes file names.

# Prints "OPTION ARGUMENT" for each spelling of each option of a command.
_heapdex_options() {
    local line pattern='^  (-[[:alnum:]])?,? +(--[[:alnum:]-]+)( [^ ]+)?'
    "$1" "$2" --help 2>/dev/null | while IFS= read -r line; do
        [[ $line =~ $pattern ]] || continue
        echo "${BASH_REMATCH[2]}${BASH_REMATCH[3]}"
        [[ -z ${BASH_REMATCH[1]} ]] || echo "${BASH_REMATCH[1]}${BASH_REMATCH[3]}"
    done
}

_heapdex_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

_heapdex() {
    local program=${1/#\~/$HOME} word=$2 previous=${COMP_WORDS[COMP_CWORD - 1]}
    local option argument options=""
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        options=$("$program" --help 2>/dev/null | sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p')
        _heapdex_offer "$options --help --version" "$word"
        return
    fi
    # What follows -- belongs to another program.
    [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]] || return 0

    # bash splits --option=value into three words.
    if [[ ${COMP_WORDS[COMP_CWORD]} == = ]]; then
        word=""
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    while read -r option argument; do
        if [[ $option == "$previous" && $argument ]]; then
            case $argument in
                *\|*) _heapdex_offer "${argument//|/ }" "$word" ;;
                DIR) compopt +o default -o dirnames 2>/dev/null ;;
            esac
            return 0
        fi
        [[ $option != --* ]] || options+=" $option"
    done < <(_heapdex_options "$program" "${COMP_WORDS[1]}")
    [[ $word != -* ]] || _heapdex_offer "$options" "$word"
}

complete -o default -F _heapdex heapdex
