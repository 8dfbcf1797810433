complete -c poppet -a '(poppet complete (commandline -opc)[2..] 2>/dev/null)'
