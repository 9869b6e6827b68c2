declare const tools: {
  echo(args: { n: number }): Promise<{ n: number }>;
  nap(args: { n: number }): Promise<{ n: number }>;
  team(args: {}): Promise<{ id: number; name: string; level: string }[]>;
  budget(args: { level: string }): Promise<{ limit: number }>;
  expenses(args: { id: number }): Promise<{ amount: number }[]>;
  customers(args: {}): Promise<{ id: number; status: string; amount: number }[]>;
  pause(args: {}): Promise<void>;
};
