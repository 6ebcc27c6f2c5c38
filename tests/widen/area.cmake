target_link_libraries(${program} PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,weft_internal>)
target_link_options(${program} PRIVATE LINKER:--gc-sections)
