type Paged = (args: { cursor?: string }) => Promise<{ items: Record<string, any>[]; next?: string }>;

declare const tools: {
  get_team_members(args: { department: string }): Promise<{ id: string; name: string; level: string }[]>;
  get_budget_by_level(args: { level: string }): Promise<{ travel_limit: number }>;
  get_expenses(args: { employee_id: string; quarter: string }): Promise<{ amount: number }[]>;
  list_documents(args: { page: number }): Promise<{ documents: { id: string; text: string }[]; pages: number }>;
  support: { get_ticket(args: { id: string }): Promise<{ account_id: string }> };
  crm: { list_customers: Paged; get_account(args: { id: string }): Promise<{ subscription_id: string }> };
  billing: { list_unpaid_invoices: Paged; get_subscription(args: { id: string }): Promise<unknown> };
};

declare function searchTools(words: string): Promise<{ name: string; summary: string }[]>;
declare function describeTool(name: string): Promise<string>;
