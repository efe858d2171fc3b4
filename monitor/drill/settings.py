from checks.settings import Section


class Drill(Section):
    pass
