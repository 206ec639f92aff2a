# shellcheck shell=bash
# bash completion for stackfan. The program knows the candidates; see orchestrator/cli/options/completion.h.

# bash replaces only $2, the part of the word after its last '=' or ':'.
_stackfan() {
    local kind word candidate
    COMPREPLY=()
    {
        IFS=$'\t' read -r kind word || return 0
        case $kind in
        files) compopt -o default ;;
        directories) compopt -o dirnames ;;
        esac
        while IFS=$'\t' read -r candidate _; do
            COMPREPLY+=("${candidate#"${word%"$2"}"}")
        done
    } < <("${1/#\~\//$HOME/}" __complete "${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
}

complete -F _stackfan stackfan
