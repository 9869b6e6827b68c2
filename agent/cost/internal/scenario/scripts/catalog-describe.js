await Promise.all(["support.get_ticket", "crm.get_account", "billing.get_subscription"].map(name => describeTool(name)));
