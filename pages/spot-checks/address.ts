export const FOUND_WRONG_PATH = "/spot-checks/wrong";
