install(FILES heapdex.bash RENAME heapdex
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES heapdex.zsh RENAME _heapdex DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
