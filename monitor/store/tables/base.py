"""What all tables share."""

from sqlalchemy import Index, MetaData, text
from sqlmodel import Field, SQLModel

# SQLite can only drop a constraint that has a name.
SQLModel.metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


def index_where_set(name: str, *columns: str) -> Index:
    """An index of only the rows in which the last column is set."""
    return Index(name, *columns, sqlite_where=text(f"{columns[-1]} IS NOT NULL"))


class Numbered(SQLModel):
    id: int = Field(default=None, primary_key=True)
