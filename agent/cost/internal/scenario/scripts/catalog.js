const ticket = await tools.support.get_ticket({ id: "T-1042" });
const account = await tools.crm.get_account({ id: ticket.account_id });
({ account, subscription: await tools.billing.get_subscription({ id: account.subscription_id }) });
