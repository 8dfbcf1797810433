# shellcheck shell=bash
_poppet() {
  mapfile -t COMPREPLY < <(compgen -W "$("$1" complete "${COMP_WORDS[@]:1:COMP_CWORD-1}" 2>/dev/null)" -- "$2")
}
complete -o default -F _poppet poppet
