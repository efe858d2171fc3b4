from checks.settings import Section


class Tasks(Section):
    pass
