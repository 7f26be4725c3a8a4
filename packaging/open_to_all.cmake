# CPack's folders follow the packager's umask, and every user must be able to enter the installed ones.
execute_process(COMMAND chmod -R go=rX "${CPACK_TEMPORARY_DIRECTORY}" COMMAND_ERROR_IS_FATAL ANY)
