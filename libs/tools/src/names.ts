/** What every model's provider takes as the name of a tool. */
export const isUsableName = (name: string): boolean => /^[A-Za-z_][\w-]{0,63}$/.test(name);
