# shellcheck shell=bash
# Bash completion. It asks the program, so it is never out of date.

_tracekeep_captures() {
    local i store=()
    for ((i = 2; i < cword - 1; i++)); do
        [[ ${words[i]} != --store ]] || store=(--store "${words[i + 1]}")
    done
    [[ ${store[1]-} == s3://* ]] || "$1" list "${store[@]}" 2>/dev/null | awk 'NR > 1 { print $1 }'
}

_tracekeep() {
    local cur prev words cword help choices=''
    _init_completion -n : || return
    if ((cword == 1)) || [[ ${words[1]} == help ]]; then
        choices=$("$1" --help | sed -n 's/^  \([a-z-]*\) .*/\1/p')
    else
        help=$("$1" "${words[1]}" --help 2>/dev/null)
        if [[ $cur == -* ]]; then
            choices=$(grep -oE '^  (-h, )?--[a-z-]+' <<<"$help" | grep -oE -- '--.*')
        else
            _filedir
            [[ $help == *"  $prev="* ]] || choices=$(_tracekeep_captures "$1")
        fi
    fi
    # Not compgen -W, which would expand what a capture's name holds.
    local choice
    while read -r choice; do
        [[ -z $choice || $choice != "$cur"* ]] || COMPREPLY+=("$choice")
    done <<<"$choices"
}

complete -F _tracekeep tracekeep
