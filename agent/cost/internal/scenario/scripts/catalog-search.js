await Promise.all(["get ticket", "get account", "get subscription"].map(words => searchTools(words)));
