"""The main window and what frames the lanes: menus, docks, the transport and notices."""
