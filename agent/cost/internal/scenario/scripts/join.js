const [customers, invoices] = await Promise.all([tools.crm.list_customers, tools.billing.list_unpaid_invoices].map(async list => {
  let page = await list({});
  const items = [...page.items];
  while (page.next) items.push(...(page = await list({ cursor: page.next })).items);
  return items;
}));
const owners = new Map(customers.map(c => [c.id, c.owner]));
const owed = new Map();
for (const { customer_id, amount } of invoices) {
  const owner = owners.get(customer_id);
  owed.set(owner, (owed.get(owner) ?? 0) + amount);
}
[...owed].sort((a, b) => b[1] - a[1]).slice(0, 5);
